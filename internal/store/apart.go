package store

import (
	"path/filepath"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// Clash returns the first of dirs that shares files with s, a directory of the cluster. With no
// cluster, s holds a directory for each cluster, and only one of dirs that is s or within s clashes.
func (s *Store) Clash(cluster string, dirs ...Location) (Location, bool) {
	return lists.Find(dirs, func(dir Location) bool {
		return s.location.contains(dir) || cluster != "" && dir.contains(s.location)
	})
}

// CheckApart refuses s as lifeboat's store for a cluster, or for all, if it shares files with a directory
// of kops. Every role may read lifeboat's store, and kops does not delete a cluster that has unknown files.
func (s *Store) CheckApart(cluster string, ofKops ...Location) error {
	dir, found := s.Clash(cluster, ofKops...)
	if !found {
		return nil
	}
	return failure.Usage("lifeboat's store %s would be mixed with kops's files in %s, so lifeboat's roles could read or change the cluster's keys", s.URL(""), dir).
		Next("Leave out --store and unset LIFEBOAT_STORE, or name another bucket or prefix. If lifeboat has written there before, " +
			"move journals/, drills/, commands/, manifests/log/, manifests/*.json, archive.json and *lock.json to the new store, and generate the policies again.")
}

// contains reports whether other is l, or lies within it.
func (l Location) contains(other Location) bool {
	withSlash := func(l Location) string { return strings.TrimSuffix(l.resolved().String(), "/") + "/" }
	return strings.HasPrefix(withSlash(other), withSlash(l))
}

// resolved follows the symbolic links in as much of a local path as exists.
func (l Location) resolved() Location {
	if l.Bucket != "" || l.Path == "/" {
		return l
	}
	if target, err := filepath.EvalSymlinks(l.Path); err == nil {
		return Location{Path: target}
	}
	return Location{Path: filepath.Dir(l.Path)}.resolved().join(filepath.Base(l.Path))
}
