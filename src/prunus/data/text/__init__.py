"""What text means, whether it comes from a file or a frame."""
