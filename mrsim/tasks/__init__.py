"""What one attempt does: map, combine, partition, sort, merge and reduce."""
