#!/usr/bin/env node
import "../dist/hermes.js";
