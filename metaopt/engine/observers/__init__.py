"""What stands beside the gate and the loop, and is told what they do."""
