package wal

// Head reads the entries in a copy of the first part of a segment.
func Head(name, path string) (*Log, error) {
	s, err := scan(name, path, true)
	if err != nil {
		return nil, err
	}
	log := &Log{}
	if len(s.entries) > 0 {
		log.Snapshot.Index = s.entries[0].Index
	}
	return log, log.add(s.entries)
}
