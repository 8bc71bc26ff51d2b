package archive

import "time"

// PointerFile is the name of the Pointer in lifeboat's store.
const PointerFile = "archive.json"

// PointerFormat is the version of a Pointer that is written, and the newest that is read.
const PointerFormat = 1

// Pointer says where a cluster's archives went last. It is a hint for people:
// an archive never needs it, and whoever has the cluster's account can change it.
type Pointer struct {
	Format int `json:"format"`
	// URL is the directory of the cluster's archives.
	URL string `json:"url"`
	// Time is when the data in the last archive was current.
	Time time.Time `json:"time"`
	// Break marks an archive that was a break.
	Break bool `json:"break,omitempty"`
}
