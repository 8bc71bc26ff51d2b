//go:debug tlsmlkem=0

package robustness

import (
	"os"
	"runtime/debug"
	"testing"
)

// TestMain trades memory for time, as the directive above spares each of some
// hundred thousand handshakes a post-quantum key exchange.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	os.Exit(m.Run())
}
