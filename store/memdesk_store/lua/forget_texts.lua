#!lua flags=allow-oom
-- include: times
-- Notes that texts are forgotten everywhere, so that no spool brings them back, with or without dedupe.
-- ARGV: their fingerprints.
for _, fp in ipairs(ARGV) do
  note_time(K.erased_prints, fp, exactly_now())
  note_time(K.erased_prints, '*' .. fp, exactly_now())
end
