package kops

import (
	"fmt"
	"math"
	"strconv"
)

// QuotaVariable sets the size at which an etcd cluster's database stops taking writes.
const QuotaVariable = "ETCD_QUOTA_BACKEND_BYTES"

// defaultQuota is etcd's own.
const defaultQuota = 2 << 30

// Variable is an environment variable of etcd-manager, which passes it on to etcd.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Quota returns the etcd cluster's quota in bytes. It reads the variable as etcd does:
// the last one counts, zero is the default, and less is no limit.
func (e EtcdCluster) Quota() (int64, error) {
	value := "0"
	for _, variable := range e.Manager.Env {
		if variable.Name == QuotaVariable && variable.Value != "" {
			value = variable.Value
		}
	}
	switch quota, err := strconv.ParseInt(value, 0, 64); {
	case err != nil:
		return 0, fmt.Errorf("%s is %q, and etcd starts only with a number of bytes", QuotaVariable, value)
	case quota == 0:
		return defaultQuota, nil
	case quota < 0:
		return math.MaxInt64, nil
	default:
		return quota, nil
	}
}
