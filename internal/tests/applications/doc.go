// Package applications tests what a restore does for the pods' disks and for the workers' Nodes.
package applications
