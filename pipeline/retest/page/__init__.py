"""The local page of `retest open`: forms that edit a study file, over the same core as the commands."""
