package fakeaws

var (
	iamOperations = map[string]operation{"GetInstanceProfile": reads(getInstanceProfile)}
	stsOperations = map[string]operation{"GetCallerIdentity": reads(getCallerIdentity)}
)

func profileARN(name string) string { return "arn:aws:iam::" + AccountID + ":instance-profile/" + name }

func getInstanceProfile(q *request) error {
	w, name := q.out, q.in.Text("InstanceProfileName")
	if err := q.authorize(access{arn: profileARN(name)}); err != nil {
		return err
	}
	p := q.account.Profiles.get(name)
	if p == nil {
		return errorf("NoSuchEntity", "Instance Profile %s cannot be found.", name)
	}
	w.element("InstanceProfile", func() {
		w.text("InstanceProfileName", name)
		w.text("Arn", profileARN(name))
		w.text("Path", "/")
		writeList(w, "Roles", "member", p.Roles, func(role string) {
			w.text("RoleName", role)
			w.text("Arn", "arn:aws:iam::"+AccountID+":role/"+role)
		})
	})
	return nil
}

// getCallerIdentity needs no permission, and no policy can deny it.
func getCallerIdentity(q *request) error {
	q.out.text("Account", AccountID)
	q.out.text("Arn", q.callerARN())
	q.out.text("UserId", q.AccessKey)
	return nil
}
