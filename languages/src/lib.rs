//! What a case is: each language's tree, reader and printer, and the observation.
