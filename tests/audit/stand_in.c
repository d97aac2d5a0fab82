const char* library_name(void) { return NAME; }
