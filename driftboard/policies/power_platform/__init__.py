"""Power Platform data loss prevention (DLP) policies."""
