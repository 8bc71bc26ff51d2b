package ui

// OnTerminal has p draw as it would on a terminal without colour.
func (p *Progress) OnTerminal() *Progress {
	p.out.terminal = true
	return p
}
