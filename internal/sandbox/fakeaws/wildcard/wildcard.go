// Package wildcard matches text against the patterns of EC2 filters and IAM
// policies. Every string is a valid pattern.
package wildcard

import (
	"slices"
	"strings"
)

// Tokens that are not characters.
const (
	anyRun rune = -1 - iota
	exactlyOne
	atMostOne
)

// Pattern matches whole strings, with regard to case.
type Pattern struct {
	literal string
	tokens  []rune // nil if the pattern has no wildcard
}

// Filter compiles the value of an EC2 filter: * is any run, ? is zero or one
// character, and a backslash makes a following *, ? or backslash literal.
func Filter(pattern string) Pattern {
	var tokens []rune
	for rest := []rune(pattern); len(rest) > 0; rest = rest[1:] {
		token := rest[0]
		switch {
		case token == '\\' && len(rest) > 1 && strings.ContainsRune(`*?\`, rest[1]):
			rest = rest[1:]
			token = rest[0]
		case token == '*':
			token = anyRun
		case token == '?':
			token = atMostOne
		}
		tokens = append(tokens, token)
	}
	return compile(tokens)
}

// Policy compiles an IAM pattern: * is any run and ? is exactly one character.
func Policy(pattern string) Pattern {
	tokens := []rune(pattern)
	for i, token := range tokens {
		switch token {
		case '*':
			tokens[i] = anyRun
		case '?':
			tokens[i] = exactlyOne
		}
	}
	return compile(tokens)
}

func compile(tokens []rune) Pattern {
	first := slices.IndexFunc(tokens, func(token rune) bool { return token < 0 })
	if first < 0 {
		return Pattern{literal: string(tokens)}
	}
	return Pattern{literal: string(tokens[:first]), tokens: tokens[first:]}
}

// Match reports whether the pattern matches all of text. It takes time
// proportional to the product of their lengths at worst.
func (p Pattern) Match(text string) bool {
	rest, ok := strings.CutPrefix(text, p.literal)
	if !ok || p.tokens == nil {
		return ok && rest == ""
	}
	// reached[i] says that the text so far can be matched by the first i tokens.
	reached := make([]bool, len(p.tokens)+1)
	reached[0] = true
	p.skipOptional(reached)
	for _, char := range rest {
		reached[len(p.tokens)] = false
		for i, token := range slices.Backward(p.tokens) {
			if reached[i] && (token < 0 || token == char) {
				reached[i+1] = true
			}
			reached[i] = reached[i] && token == anyRun
		}
		p.skipOptional(reached)
	}
	return reached[len(p.tokens)]
}

func (p Pattern) skipOptional(reached []bool) {
	for i, token := range p.tokens {
		if reached[i] && (token == anyRun || token == atMostOne) {
			reached[i+1] = true
		}
	}
}

// Set matches whatever one of its patterns does.
type Set []Pattern

// NewSet compiles patterns with Filter or Policy.
func NewSet(compile func(string) Pattern, patterns []string) Set {
	set := make(Set, len(patterns))
	for i, pattern := range patterns {
		set[i] = compile(pattern)
	}
	return set
}

// Match reports whether any pattern matches text.
func (s Set) Match(text string) bool {
	return slices.ContainsFunc(s, func(p Pattern) bool { return p.Match(text) })
}
