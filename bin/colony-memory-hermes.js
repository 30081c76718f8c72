#!/usr/bin/env node
require("./load.js")("./hermes.cjs");
