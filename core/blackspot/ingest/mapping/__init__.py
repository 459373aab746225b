"""Which column means what: profiles, their recognition, and a proposal for files that have none."""
