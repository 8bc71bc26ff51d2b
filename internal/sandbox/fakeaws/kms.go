package fakeaws

import (
	"cmp"
	"strings"
)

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

// resolveKey turns a key's id or alias into its ARN. A name that it does not
// know comes back as it is, to fail when the key is used.
func (r *Region) resolveKey(name string) string {
	alias := strings.TrimPrefix(name, r.arn("kms", ""))
	if alias == "alias/aws/ebs" {
		return r.ManagedKey()
	}
	for k := range r.Keys.all() {
		if name != "" && (k.ID == name || k.Alias == alias) {
			return k.ARN
		}
	}
	return name
}

// keyFor returns the key of a new volume or copy, or "" if it is not
// encrypted. inherited is the key that its source passes on, if any.
func (q *request) keyFor(inherited string) (string, error) {
	r, named, encrypted := q.region, q.in.Text("KmsKeyId"), q.in.Bool("Encrypted")
	switch {
	case named != "" && !encrypted:
		return "", errorf("InvalidParameterDependency", "The parameter KmsKeyId requires the parameter Encrypted to be set.")
	case inherited != "" && !encrypted && q.in.Get("Encrypted") != nil:
		return "", errorf("InvalidParameterCombination", "An encrypted snapshot cannot be used with Encrypted set to false.")
	case inherited == "" && !encrypted && !r.encryptByDefault:
		return "", nil
	}
	return r.resolveKey(cmp.Or(named, inherited, r.defaultKey, r.ManagedKey())), nil
}

// canUseKey reports whether EBS can do the KMS actions for the caller with a
// key of region r. The aws/ebs key needs no permission, nor does no key.
func (q *request) canUseKey(r *Region, arn string, actions ...string) bool {
	if arn == "" || arn == r.ManagedKey() {
		return true
	}
	id, ok := strings.CutPrefix(arn, r.arn("kms", "key/"))
	if k := r.Keys.get(id); !ok || k == nil || k.Disabled {
		return false
	}
	for _, action := range actions {
		keys := map[string]string{"kms:ViaService": "ec2." + r.Name + ".amazonaws.com"}
		if action == "CreateGrant" {
			keys["kms:GrantIsForAWSResource"] = "true"
		}
		if !q.allowed(access{action: "kms:" + action, arn: arn, keys: keys}) {
			return false
		}
	}
	return true
}

// canEncrypt reports whether data under the key from, of region source, can be
// put under the key to, of the call's region.
func (q *request) canEncrypt(source *Region, from, to string) bool {
	if !q.canUseKey(q.region, to, "DescribeKey", "CreateGrant", "GenerateDataKeyWithoutPlaintext", "Decrypt") {
		return false
	}
	return from == "" || from == to ||
		q.canUseKey(source, from, "CreateGrant", "Decrypt", "ReEncryptFrom") && q.canUseKey(q.region, to, "ReEncryptTo")
}

func getEncryptionByDefault(q *request) error {
	q.out.boolean("ebsEncryptionByDefault", q.region.encryptByDefault)
	return nil
}

func getDefaultKey(q *request) error {
	q.out.text("kmsKeyId", cmp.Or(q.region.resolveKey(q.region.defaultKey), "alias/aws/ebs"))
	return nil
}
