"""Times commands on the same programs in turn, and says which differences are more than noise."""
