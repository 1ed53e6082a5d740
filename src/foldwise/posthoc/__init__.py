"""Post-hoc modification of linear models (van Vliet and Salmelin 2020)."""
