//! The records of a campaign, and the forms in which people read them.
