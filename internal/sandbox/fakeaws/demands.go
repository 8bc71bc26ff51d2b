package fakeaws

// checkHeaders applies what a write's headers need of the caller, and what the bucket's policy demands of them.
func (q *request) checkHeaders() error {
	acl := q.http.Header.Get("X-Amz-Acl")
	if acl != "" {
		setACL := q.objectAccess("s3:PutObjectAcl")
		setACL.keys = map[string]string{"s3:x-amz-acl": acl}
		if err := q.authorize(setACL); err != nil {
			return err
		}
	}
	b := q.account.Buckets.get(q.Params["Bucket"])
	encryption := q.http.Header.Get("X-Amz-Server-Side-Encryption")
	if b.DemandsACL != "" && acl != b.DemandsACL || b.DemandsEncryption != "" && encryption != b.DemandsEncryption {
		return errorf("AccessDenied", "User: %s is not authorized to perform: s3:PutObject with an explicit deny in a resource-based policy", q.callerARN())
	}
	return nil
}
