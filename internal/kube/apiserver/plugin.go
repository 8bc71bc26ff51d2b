package apiserver

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/client-go/pkg/apis/clientauthentication"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd/api"
)

const (
	pluginLimit = 15 * time.Second
	// pluginRest is how long a failure stands before the plugin runs again.
	pluginRest = time.Minute
	// pluginTrust is how long a credential with no expiry is used.
	pluginTrust = 5 * time.Minute
)

// plugin runs a kubeconfig's credential plugin. client-go's own runner has no
// time limit and leaves the plugin its terminal, so a login prompt would hang
// a restore.
type plugin struct {
	config  *api.ExecConfig
	cluster *clientauthentication.Cluster

	running singleflight.Group
	last    atomic.Pointer[credential]
}

type credential struct {
	token       string
	certificate tls.Certificate
	err         error
	until       time.Time
}

// credential returns what the plugin gave, and runs it if that is out of date.
func (p *plugin) credential(ctx context.Context) *credential {
	_, _, _ = p.running.Do("", func() (any, error) {
		if last := p.last.Load(); last != nil && time.Now().Before(last.until) {
			return nil, nil
		}
		fresh, err := p.run(ctx)
		if err != nil {
			fresh = &credential{err: fmt.Errorf("%w: plugin %s: %w", ErrCredential, p.config.Command, err)}
			if ctx.Err() == nil {
				fresh.until = time.Now().Add(pluginRest)
			}
		}
		p.last.Store(fresh)
		return nil, nil
	})
	return p.last.Load()
}

func (p *plugin) certificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	return &p.last.Load().certificate, nil // every request gets its credential before it connects
}

func (p *plugin) run(ctx context.Context) (*credential, error) {
	request := authv1.ExecCredential{}
	request.APIVersion, request.Kind = p.config.APIVersion, "ExecCredential"
	if p.config.ProvideClusterInfo {
		request.Spec.Cluster = &authv1.Cluster{}
		if err := authv1.Convert_clientauthentication_Cluster_To_v1_Cluster(p.cluster, request.Spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	info, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pluginLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.config.Command, p.config.Args...)
	cmd.Env = append(os.Environ(), "KUBERNETES_EXEC_INFO="+string(info))
	for _, variable := range p.config.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to prompt on
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, errors.New("it gave no answer in time, and may be waiting for a login")
	} else if err != nil {
		return nil, fmt.Errorf("%w%s", err, strings.TrimSuffix(": "+excerpt(complaint.String()), ": "))
	}
	return parseCredential(output)
}

func parseCredential(output []byte) (*credential, error) {
	var answer authv1.ExecCredential
	if json.Unmarshal(output, &answer) != nil || answer.Status == nil || answer.Status.Token+answer.Status.ClientCertificateData == "" {
		return nil, errors.New("it printed no credential") // the output is not quoted: it may hold one
	}
	status := answer.Status
	c := &credential{token: status.Token, until: time.Now().Add(pluginTrust)}
	if status.ExpirationTimestamp != nil {
		c.until = status.ExpirationTimestamp.Add(-requestLimit)
	}
	if status.ClientCertificateData == "" {
		return c, nil
	}
	var err error
	c.certificate, err = tls.X509KeyPair([]byte(status.ClientCertificateData), []byte(status.ClientKeyData))
	return c, err
}
