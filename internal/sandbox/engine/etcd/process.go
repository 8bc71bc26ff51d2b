package etcd

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

// restartDelay is how long a member that has crashed stays down.
const restartDelay = 2 * time.Second

// process keeps a child running, as etcd-manager keeps etcd.
type process struct {
	program  string
	external bool
	dir      string // the working directory
	root     string // where the volume is "mounted"

	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	child   *os.Process // nil between runs
	address string
}

func (p *process) start(config childConfig) {
	var ctx context.Context
	ctx, p.cancel = context.WithCancel(context.Background())
	p.running.Go(func() {
		for ctx.Err() == nil {
			_ = p.run(ctx, config) // why it ended is in its log
			select {
			case <-ctx.Done():
			case <-time.After(restartDelay):
			}
		}
	})
}

func (p *process) stop() {
	p.cancel()
	p.running.Wait()
}

func (p *process) run(ctx context.Context, config childConfig) error {
	encoded, err := json.Marshal(config)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(p.root, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, p.program)
	var address string
	if p.external {
		var flags []string
		if flags, address, err = config.flags(); err != nil {
			return err
		}
		cmd.Args = append(cmd.Args, flags...)
	}
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, []string{childVariable + "=" + string(encoded), "GOMAXPROCS=2"}, log
	if p.external && config.checksCorruption() {
		cmd.Env = append(cmd.Env, "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK=true")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the parent
	// The child ends when this pipe closes, and so cannot outlive a parent that is killed.
	_, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return err
	}
	p.mu.Lock()
	err = cmd.Start()
	p.child = cmd.Process
	p.mu.Unlock()
	if err != nil {
		_, _ = log.WriteString(err.Error())
		return err
	}
	if !p.external {
		address, _ = bufio.NewReader(stdout).ReadString('\n') // empty if the child died first
	}
	p.set(cmd.Process, strings.TrimSpace(address))
	defer p.set(nil, "")
	return cmd.Wait()
}

func (p *process) set(child *os.Process, address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.child, p.address = child, address
}

func (p *process) currentAddress() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.address
}

// whileFrozen calls f while no thread of the child runs, so that f sees its files as a crash would leave them.
func (p *process) whileFrozen(f func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.child != nil && p.child.Signal(syscall.SIGSTOP) == nil {
		defer func() { _ = p.child.Signal(syscall.SIGCONT) }()
		// The signal takes effect later. Any other error means that the child has ended, which freezes it as well.
		for {
			if _, err := syscall.Wait4(p.child.Pid, nil, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
				break
			}
		}
	}
	return f()
}

// lastWords returns the end of the child's log.
func (p *process) lastWords() string {
	log, _ := os.ReadFile(filepath.Join(p.root, "log"))
	return strings.TrimSpace(string(log[max(len(log)-400, 0):]))
}
