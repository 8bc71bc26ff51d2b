package ui

// OnTerminal has p draw as it would on a terminal without colour.
func (p *Progress) OnTerminal() *Progress {
	p.out.terminal = true
	return p
}

// OnTerminal has p lay text out as it would on a terminal without colour.
func (p *Printer) OnTerminal() *Printer {
	p.terminal = true
	return p
}
