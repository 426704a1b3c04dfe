//! The core's regular expression tiers.
