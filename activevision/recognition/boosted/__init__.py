"""The boosted multi-view detector of Coates and Ng, section III."""
