"""The audit, the controls of confounds beside it, and the scores that noise gives."""
