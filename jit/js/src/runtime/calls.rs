//! Functions, and calls that the runtime makes.

use std::mem;

use tierdiff_languages::js::builtins::{Builtin, Class};

use super::{Abrupt, Completion, Vm, utf16};
use crate::bytecode::Unit;
use crate::memory::cell::{CONTENTS, UNIT};
use crate::memory::{Flags, Handle, Kind, Ref, ShapeId, Value, key};

/// A function that is no script's.
#[derive(Clone, Copy)]
pub enum Native {
    Builtin(Builtin),
    Constructor(Class),
    /// `Function.prototype`.
    Nothing,
    /// Storage with the target, its `this` and its first arguments.
    Bound(Ref),
}

impl Native {
    /// Whether a bound function is a constructor is found out when it is called.
    pub fn may_construct(self) -> bool {
        matches!(self, Self::Constructor(_) | Self::Bound(_))
    }
}

/// The most arguments of a call.
pub const MOST_ARGUMENTS: usize = 1 << 16;

impl Vm {
    pub fn unit_of(function: Ref) -> Handle<Unit> {
        // SAFETY: a function's unit is the realm's or this run's, and no function outlasts its run.
        unsafe { Handle::at(function.word(UNIT)) }
    }

    pub fn closure(&mut self, unit: u64, scope: Value) -> Ref {
        let function = self.with_shape(self.realm.lazy_function_shape);
        function.set(CONTENTS, scope);
        function.set_word(UNIT, unit);
        function
    }

    pub fn native_function(&mut self, native: Native, prototype: Ref) -> Ref {
        let function = self.heir(Some(prototype), Kind::FUNCTION);
        let contents = match native {
            Native::Builtin(builtin) => Value::from(builtin as i32),
            Native::Constructor(class) => Value::from(!(class.index() as i32)),
            Native::Nothing => Value::UNDEFINED,
            Native::Bound(parts) => parts.into(),
        };
        function.set(CONTENTS, contents);
        function.set_word(UNIT, Handle::of(&*self.realm.native_unit).address());
        function
    }

    pub fn native(&self, function: Ref) -> Option<Native> {
        let contents = function.get(CONTENTS);
        (Self::unit_of(function) == Handle::of(&self.realm.native_unit)).then(|| {
            match contents.as_int32() {
                Some(number @ 0..) => Native::Builtin(Builtin::ALL[number as usize]),
                Some(number) => Native::Constructor(Class::ALL[!number as usize].0),
                None => contents.as_cell().map_or(Native::Nothing, Native::Bound),
            }
        })
    }

    pub fn describe_function(
        &mut self,
        function: Ref,
        length: Value,
        name: Value,
    ) -> Completion<()> {
        self.add_property(function, key::LENGTH, length, Flags::CONFIGURABLE)?;
        self.add_property(function, key::NAME, name, Flags::CONFIGURABLE)
    }

    /// Gives a function its own properties, if it has not got them yet.
    pub fn furnish_function(&mut self, function: Ref) -> Completion<()> {
        if function.kind() != Kind::FUNCTION || function.shape() != self.realm.lazy_function_shape {
            return Ok(());
        }
        function.set_shape(
            self.shapes
                .root(self.prototype_of(function), Kind::FUNCTION),
        );
        let unit = Self::unit_of(function);
        let (length, name) = match self.native(function) {
            Some(Native::Builtin(builtin)) => match builtin.length() {
                Some(length) => (length.into(), utf16(builtin.name())),
                None => (0, utf16(&format!("get {}", builtin.name()))),
            },
            _ => (unit.parameters as usize, unit.name.clone()),
        };
        let name = self.string(&name);
        self.describe_function(function, length.into(), name)?;
        if unit.constructs.is_some() {
            let prototype = self.with_shape(self.realm.object_shape);
            self.add_property(prototype, key::CONSTRUCTOR, function.into(), Flags::HIDDEN)?;
            self.add_property(function, key::PROTOTYPE, prototype.into(), Flags::WRITABLE)?;
        }
        Ok(())
    }

    /// The shape and the number of slots of what a script's function constructs, if it does.
    pub fn constructed_by(&mut self, function: Ref) -> Completion<Option<(ShapeId, usize)>> {
        let Some(assigned) = Self::unit_of(function).constructs else {
            return Ok(None);
        };
        let prototype = self.get(function.into(), key::PROTOTYPE)?.as_object();
        let prototype = prototype.unwrap_or(self.realm.prototype(Class::Object));
        Ok(Some((
            self.shapes.root(Some(prototype), Kind::PLAIN),
            assigned.clamp(2, 16) as usize,
        )))
    }

    /// A built-in or bound constructor makes its own object, and is told so by the hole.
    pub fn create_this(&mut self, callee: Value) -> Completion {
        match callee
            .as_function()
            .map(|function| (function, self.native(function)))
        {
            Some((_, Some(native))) if native.may_construct() => Ok(Value::HOLE),
            Some((function, None))
                if let Some((shape, slots)) = self.constructed_by(function)? =>
            {
                Ok(self.with_slots(shape, slots).into())
            }
            _ => self.type_error("the value is no constructor"),
        }
    }

    pub fn callable(&mut self, callee: Value) -> Completion<Ref> {
        callee
            .as_function()
            .map_or_else(|| self.type_error("the value is no function"), Ok)
    }

    pub fn call(&mut self, callee: Value, this: Value, arguments: &[Value]) -> Completion {
        let function = self.callable(callee)?;
        // The address of a local tells how deep the stack is.
        if (&raw const function as u64) < self.stack_limit + 8 * arguments.len() as u64 {
            return self.overflow_stack();
        }
        self.afford(0)?;
        if let Some(native) = self.native(function) {
            return self.call_native(native, this, arguments);
        }
        let floor = self.heap.raise_floor();
        self.waiting_frames.push(self.top_frame);
        let result = self.enter(callee, this, arguments, 0);
        self.top_frame = self.waiting_frames.pop().expect("it was pushed above");
        self.heap.lower_floor(floor);
        result
    }

    /// Runs a script, on the stack that is kept for that.
    pub fn run(&mut self, script: Handle<Unit>) -> Completion {
        let function = self.closure(script.address(), Value::UNDEFINED);
        let top = self.stack.as_mut_ptr_range().end as u64;
        self.enter(function.into(), Value::UNDEFINED, &[], top)
    }

    fn enter(&mut self, callee: Value, this: Value, arguments: &[Value], stack: u64) -> Completion {
        type Enter =
            unsafe extern "sysv64" fn(Value, Value, usize, *mut Vm, *const Value, u64) -> Value;
        // SAFETY: the routine has this type. The code behind it checks every access, unless a tier
        // has a bug, which is why campaigns run it in worker processes.
        let result = unsafe {
            let enter = mem::transmute::<u64, Enter>(self.machine.enter);
            enter(
                callee,
                this,
                arguments.len(),
                self,
                arguments.as_ptr(),
                stack,
            )
        };
        if result == Value::ABRUPT {
            Err(Abrupt)
        } else {
            Ok(result)
        }
    }

    pub(super) fn call_native(
        &mut self,
        native: Native,
        this: Value,
        arguments: &[Value],
    ) -> Completion {
        match native {
            Native::Builtin(builtin) => self.call_builtin(builtin, this, arguments),
            Native::Constructor(class) => {
                self.call_constructor(class, this == Value::HOLE, arguments)
            }
            Native::Nothing => Ok(Value::UNDEFINED),
            Native::Bound(parts) => {
                let (target, bound_this) = (parts.values()[0], parts.values()[1]);
                let arguments = [&parts.values()[2..], arguments].concat();
                if this != Value::HOLE {
                    return self.call(target, bound_this, &arguments);
                }
                let this = self.create_this(target)?;
                let result = self.call(target, this, &arguments)?;
                Ok(result.as_object().map_or(this, Value::from))
            }
        }
    }

    /// Calls with the elements of anything that is used as an array.
    pub fn apply(&mut self, callee: Value, this: Value, list: Value) -> Completion {
        self.callable(callee)?;
        let Some(list) = list.as_object() else {
            return self.type_error("the arguments are no object");
        };
        let length = self.length_of(list)?;
        if length > MOST_ARGUMENTS {
            return self.overflow_stack();
        }
        let arguments = (0..length).map(|index| self.element(list, index));
        let arguments = arguments.collect::<Completion<Vec<_>>>()?;
        self.call(callee, this, &arguments)
    }
}
