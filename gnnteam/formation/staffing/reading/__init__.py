"""Reads projects, bookings and earlier plans, from files or from rows in memory."""
