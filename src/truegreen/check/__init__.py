"""The pipeline that joins planning, running and storing, and the stages that features add to it."""
