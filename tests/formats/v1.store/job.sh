#!/bin/sh
cp app app.$$
./app.$$
rm app.$$
