package snapshot

// Import describes a set that lifeboat built from one copy of the data. Such a
// set is a step in a restore and no backup: it is never Latest, and no retention
// rule counts it. It is pending until it has been read back.
type Import struct {
	// Source names where the data came from, as the words of a command.
	Source string `json:"source"`
	// Digest is equal for sets that were built from the same data.
	Digest string `json:"digest"`
	// Revision is the one that etcd starts at.
	Revision int64 `json:"revision"`
}

// importedState returns the state of an imported set whose snapshots are all completed.
func (s *Set) importedState() State {
	switch s.Verdict {
	case Sound:
		return Complete
	case Unsound:
		return Failed
	}
	return Pending
}
