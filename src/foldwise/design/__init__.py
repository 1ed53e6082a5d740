"""What every analysis starts from: samples with their targets, confounds, groups and folds."""
