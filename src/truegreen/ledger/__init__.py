"""What has passed before."""
