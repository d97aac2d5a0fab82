target_sources(weft_core PRIVATE)
