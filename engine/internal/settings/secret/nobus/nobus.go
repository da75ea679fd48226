// Package nobus keeps the keyring library from dialling D-Bus in its init, where a silent bus would
// hang the program before main. It works because Go initialises this package first, which holds
// only while it imports nothing but os.
package nobus

import "os"

const (
	// Address is the variable that says where the session bus is.
	Address = "DBUS_SESSION_BUS_ADDRESS"
	// ChildFlag is the sole argument of the child process that may use the bus.
	ChildFlag = "--triad-keychain-child"
)

var saved, wasSet = os.LookupEnv(Address)

func init() {
	if !IsChild() {
		_ = os.Setenv(Address, "disabled:")
	}
}

// IsChild reports whether this process was started to make one keychain call.
func IsChild() bool { return len(os.Args) == 2 && os.Args[1] == ChildFlag }

// Restore puts the address back, once the keyring library has been initialised.
func Restore() {
	if wasSet {
		_ = os.Setenv(Address, saved)
	} else {
		_ = os.Unsetenv(Address)
	}
}
