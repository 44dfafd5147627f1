"""From recorded footage to a trip."""
