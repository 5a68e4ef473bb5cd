#!lua
-- Writes nothing. Its first line has it refused wherever a commit would be: full, read-only or failing disk.
return 1
