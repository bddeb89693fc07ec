"""Weighted estimates with design-based variances. `Design` holds the one variance formula."""
