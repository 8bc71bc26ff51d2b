package snapshottags

import "errors"

// maxFrom bounds Import.From and Import.Source, so that a long path cannot crowd out other tags.
const maxFrom = 400

// Import says where the data of a snapshot that lifeboat built came from.
type Import struct {
	// From names, for people, what this snapshot's etcd cluster got. The rest is the same for the whole set.
	From string
	// Source is the source as the words of a command, and Digest stands for its data.
	Source, Digest string
	// Revision is the one that etcd starts at.
	Revision int64
}

func (i *Import) fields() fields {
	f := fields{"from": clip(i.From, maxFrom), "source": clip(i.Source, maxFrom), "digest": i.Digest}
	f.putNumber("revision", i.Revision)
	return f
}

func (s *Stamp) readImport(value string) error {
	if value == "" {
		return nil
	}
	f, err := parseFields(value)
	s.Import = &Import{From: f["from"], Source: f["source"], Digest: f["digest"]}
	if err != nil {
		return err
	}
	if s.Import.Revision, err = f.number("revision", 64); err == nil && s.Import.Revision == 0 {
		return errors.New("it gives no revision")
	}
	return err
}
