//! The core's JavaScript tiers.
