package inspect

// Summary is what there is to know before the manifests are applied.
type Summary struct {
	// Printed counts the manifests.
	Printed int
	// Skipped counts, by reason, the objects that "all" left out as not worth applying.
	Skipped map[string]int
	// Operated holds the objects that "all" left out because an operator owns them.
	Operated []Ref
	// Unreadable holds, by reason, the objects that could not be decoded. Encrypted says whether some need a key.
	Unreadable map[string][]Ref
	Encrypted  bool
	// Refused holds, by reason, the objects that today's API server would refuse. "all" leaves them out.
	Refused map[string][]Ref
	// Notes holds the objects that will be different, or need something, by what there is to say.
	Notes map[string][]Ref
	// Withheld holds the Secrets that "all" left out. Redacted holds those that were
	// asked for, with a marker for each value that the API server refuses.
	Withheld, Redacted []Ref
	// Outside holds the cluster-scoped objects that "all" added because the namespace needs them.
	Outside []Ref
}

// Selected reports whether the query selected any object, printed or not.
func (s *Summary) Selected() bool {
	return s.Printed+len(s.Skipped)+len(s.Operated)+len(s.Unreadable)+len(s.Refused)+len(s.Withheld) > 0
}
