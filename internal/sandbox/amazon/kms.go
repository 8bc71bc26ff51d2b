package amazon

import "cmp"

// SetEncryptionByDefault sets whether new volumes and copies are always
// encrypted, and the key they get when none is named. An empty key means aws/ebs.
func (r *Region) SetEncryptionByDefault(on bool, key string) {
	r.account.lock()
	defer r.account.unlock()
	r.encryptByDefault, r.defaultKey = on, key
}

// ManagedKey returns the ARN of the region's aws/ebs key.
func (r *Region) ManagedKey() string {
	return r.arn("kms", "key/0eb50eb5-0000-4000-8000-000000000000")
}

func (r *Region) fillKey(encrypted bool, key string) (bool, string) {
	if !encrypted && key == "" {
		return false, ""
	}
	return true, cmp.Or(key, r.ManagedKey())
}
