-- Answers with a position that every event accepted from now on comes after,
-- even if Redis's time steps back.

evenIfFull()
return commit(tick())
