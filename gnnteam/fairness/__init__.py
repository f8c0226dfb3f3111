"""Fair shares of seats for groups of experts: before, in and after training."""
