package check

// The ids of the checks that run before a restore. Scripts and --skip-check name them.
const (
	Store        = "store"
	Set          = "set"
	Contents     = "contents"
	Groups       = "groups"
	Launch       = "launch"
	Permissions  = "permissions"
	Credentials  = "credentials"
	OldVolumes   = "old-volumes"
	Encryption   = "encryption"
	ControlFiles = "control-files"
	Identity     = "identity"
	Versions     = "versions"
	// Quorum cannot be waived: without one there is nothing to start.
	Quorum = "quorum"
	// Rejoin is a repair's, and cannot be waived either.
	Rejoin = "rejoin"
)

// Waivable lists the ids that a waiver of a restore may name, in the order of the results.
var Waivable = []string{Store, Set, Contents, Groups, Launch, Permissions, Credentials, OldVolumes, Encryption, ControlFiles, Identity, Versions}
