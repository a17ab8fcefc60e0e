"""Times commands on the same programs, taking turns, and says which differences are more than noise."""
