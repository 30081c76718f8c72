#!/usr/bin/env node
require("./load.js")("./fledge.cjs");
