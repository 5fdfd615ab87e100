//go:build !slow

package main

const killRounds = 10
