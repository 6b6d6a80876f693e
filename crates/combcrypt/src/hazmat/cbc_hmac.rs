//! CBC encryption followed by HMAC, as one job.
